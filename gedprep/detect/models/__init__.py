"""The networks, and what turns rows into their inputs."""
