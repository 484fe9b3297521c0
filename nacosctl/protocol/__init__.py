"""The formats that the CLI and the companion share; docs/protocol.md defines them."""
