"""Images as training data: distorted at random, straightened, or made from a person's picture.

Every geometric change says where each output pixel comes from: an affine map plus, if elastic, a
smooth field. Any number of steps therefore cost one resampling, and blur the image only once.

    augmentation, steps, names  random changes, and their spelling in `--augment`
    canvas, warp                what a set of images has in common, and the resampling
    deskew                      slanted handwriting made upright
    look, ink                   a picture made to look like the training images
"""
