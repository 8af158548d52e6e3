"""What a procedure's handler finds around it in the sandbox: a part of Snowpark, secrets, logging and a network."""
