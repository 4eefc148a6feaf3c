"""Each command's whole job, from the user's data to a result that `report` can show."""
