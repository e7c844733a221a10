"""A table as the small integer codes that searches work on."""
