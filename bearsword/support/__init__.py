"""What any program needs: kernels, random streams, YAML, files and errors."""

__all__ = [
    "awaiting",
    "bounded",
    "chance",
    "checked",
    "daemon_pool",
    "databases",
    "errors",
    "files",
    "json_entries",
    "jsonfile",
    "kernel_cache",
    "kernel_pointers",
    "kernels",
    "phrases",
    "plugins",
    "postgres",
    "sources",
    "telemetry",
    "yamlfile",
]
