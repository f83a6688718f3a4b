# Your own recordings; docs/your-data.md has the format.
_target_: railfuse.data.manifest.Manifest
