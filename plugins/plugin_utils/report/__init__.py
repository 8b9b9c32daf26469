"""Results for people and programs: the summary, the JSON report and the fleet's page."""
