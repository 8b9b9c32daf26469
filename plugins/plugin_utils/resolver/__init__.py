"""Pure: makes a plan, or a refusal, of a request, the hardware and the catalog."""
