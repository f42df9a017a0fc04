"""Reading all that an application answered, be it a service or a function."""
