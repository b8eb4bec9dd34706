"""What runs in the worker. Nothing here may import numpy before `main` has confined the process."""
