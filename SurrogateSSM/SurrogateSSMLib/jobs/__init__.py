"""Long work: one request, which is carried out in this process or in a child."""
