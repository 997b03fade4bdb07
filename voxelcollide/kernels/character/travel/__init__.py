"""The modes of travel, with a file for each."""
