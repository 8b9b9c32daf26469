"""The probe: CPU, OS, GPUs and driver, read without root."""
