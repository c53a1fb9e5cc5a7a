"""The gridlab client."""
