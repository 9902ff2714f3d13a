"""`shaper import`: profiles from an OpenAPI or Swagger document. run.py has the steps in their order."""
