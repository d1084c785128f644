"""The files of a run folder, and how those of earlier releases are upgraded."""
