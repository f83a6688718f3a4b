# A Slurm array with a job per trial. Set your partition, as in hydra.launcher.partition=short.
defaults: [submitit_slurm]

name: railfuse
cpus_per_task: 1
mem_gb: 4
timeout_min: 60
array_parallelism: 64
