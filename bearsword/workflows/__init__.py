"""Workflows: the YAML language, its interpreter and the scheduling tools."""
