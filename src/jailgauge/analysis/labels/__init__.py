"""What people's labels say of the judge and the rates."""
