"""The result folder: the store of what stages made, and the files that users see."""
