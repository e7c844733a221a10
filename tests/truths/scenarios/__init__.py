"""Every file here is imported, and its scenarios register themselves."""
