"""Models for other programs to run. docs/how-to/deploy-a-model.md describes what each export assumes."""
