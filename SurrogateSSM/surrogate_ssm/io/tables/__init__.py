"""Tables and workbooks, and the patient variables in them."""
