# Tell what is unlike the healthy samples, having learned from those alone.
_target_: railfuse.tasks.Detect
false_alarms: ${false_alarms}
