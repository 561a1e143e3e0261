"""A stand-in for the boofuzz module, which records what a script defines and sends nothing."""
