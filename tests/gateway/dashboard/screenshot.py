"""Takes docs/dashboard.png again: `python -m tests.gateway.dashboard.screenshot`."""

import io
from pathlib import Path

from PIL import Image

from tests.gateway.dashboard.scene import PATIENT, Scene
from tests.support.browser import await_loaded, blank_page, chromium, sign_in
from tests.support.deployment import Deployment
from tests.support.scratch import scratch_folder

PICTURE = Path(__file__).parents[3] / "docs" / "dashboard.png"


def main():
    with scratch_folder() as folder, Deployment(folder, together=True, settings=PATIENT) as deployment:
        scene = Scene(deployment).play()
        size = {"viewport": {"width": 1440, "height": 1152}, "device_scale_factor": 2}
        with chromium() as browser, blank_page(browser, **size) as page:
            sign_in(page, scene.owner)
            await_loaded(page)
            with Image.open(io.BytesIO(page.screenshot())) as picture:
                picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2).save(PICTURE, optimize=True)


if __name__ == "__main__":
    main()
