"""Reading and installing the NVIDIA and AMD kernel drivers."""
