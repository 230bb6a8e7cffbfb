"""A language model as an agent: forced steps, a bounded context, spending limits and a tape."""
