"""The contract between the core and its clients. TypeScript types are generated from it."""

PROTOCOL_VERSION = 1
