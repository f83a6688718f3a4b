"""Typed records of trials. The tables, the report and MLflow are views of them."""
