"""MLflow as a view of the study folder. Nothing else imports MLflow."""
