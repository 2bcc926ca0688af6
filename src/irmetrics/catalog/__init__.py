"""Every measure as data, and the names that ask for one."""
