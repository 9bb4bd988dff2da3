"""The papers' methods, each in a folder. They are built on the core, which never imports them."""
