"""A call that programs may still make."""


def warm_up(*, progress: bool = False) -> None:
    """Do nothing, at once. The kernels are compiled when the package is built, so no call ever waits for them."""
