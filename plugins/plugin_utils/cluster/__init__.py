"""What the hosts of a cluster have found -> its verdict. It is pure, so every host comes to the same one."""
