"""One or more images of a patient in one frame, such as a hip series and a knee series."""

from collections.abc import Sequence

import numpy as np

from surrogate_ssm.arrays import Bools, Floats
from surrogate_ssm.geometry.volume import Volume


class Scan:
    """The images are only ever sampled, never copied or filtered, so their size costs nothing."""

    def __init__(self, images: Sequence[Volume]) -> None:
        self.images = images

    def contains(self, points: Floats) -> Bools:
        """Which points, (..., 3), lie in any of the images."""
        return np.asarray(np.any([image.contains(points) for image in self.images], axis=0))

    def sample(self, points: Floats) -> Floats:
        """Values along profiles, (n, ..., 3), each from the first image that holds its middle."""
        middles = points.reshape(len(points), -1, 3).mean(axis=1)
        owner = np.argmax([image.contains(middles) for image in self.images], axis=0)
        values = np.empty(points.shape[:-1], np.float32)
        for index, image in enumerate(self.images):
            values[owner == index] = image.sample(points[owner == index])
        return np.nan_to_num(values, copy=False, posinf=0, neginf=0)
