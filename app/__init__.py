"""The gridlab service."""
