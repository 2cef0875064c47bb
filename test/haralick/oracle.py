"""Slow, plain reference for sliding-window Haralick features in 2 to 4 dimensions.

Levels are 1..G (0 marks a voxel outside the mask), logarithms are base 2, matrices are
symmetric, and a pair counts only if both voxels lie in the window.  Output index k holds
the window whose lowest corner is input index k.  A window without any pair gives NaN.
"""
import itertools

import numpy as np

NAMES = ("asm", "contrast", "correlation", "variance", "idm", "sum_average", "sum_variance",
         "sum_entropy", "entropy", "difference_variance", "difference_entropy", "imc1", "imc2", "mcc")
MORE_NAMES = ("joint_maximum", "joint_average", "difference_average", "dissimilarity", "id", "idn", "idmn",
              "inverse_variance", "autocorrelation", "cluster_tendency", "cluster_shade", "cluster_prominence")
ALL_NAMES = NAMES + MORE_NAMES


def quantise(data, levels, mask=None):
    """IBSI fixed bin number over the min..max of all (masked) voxels; constant data is level 1."""
    x = np.asarray(data, np.float64)
    keep = np.ones(x.shape, bool) if mask is None else np.asarray(mask) != 0
    v = x[keep]
    if v.size == 0 or not np.isfinite(v).all():
        raise ValueError("need at least one voxel, and all of them finite")
    lo, hi = v.min(), v.max()
    q = np.zeros(x.shape, np.int64)
    q[keep] = 1 if lo == hi else np.minimum(np.floor(levels * (v - lo) / (hi - lo)) + 1, levels)
    return q


def directions(window, distance=1):
    """One offset from each opposite pair (4, 13 or 40), less those that do not fit the window."""
    zero = (0,) * len(window)
    return [tuple(distance * s for s in step)
            for step in itertools.product((-1, 0, 1), repeat=len(window))
            if step > zero and all(distance * abs(s) < w for s, w in zip(step, window))]


def glcm(block, offset, levels):
    """Symmetric counts for one offset; entry [i-1, j-1] belongs to levels i and j."""
    a = block[tuple(slice(max(0, -o), n - max(0, o)) for o, n in zip(offset, block.shape))]
    b = block[tuple(slice(max(0, o), n - max(0, -o)) for o, n in zip(offset, block.shape))]
    c = np.zeros((levels + 1, levels + 1), np.int64)
    np.add.at(c, (a.ravel(), b.ravel()), 1)
    return (c + c.T)[1:, 1:]


def entropy(p):
    p = p[p > 0]
    return 0.0 - (p * np.log2(p)).sum()


def features(counts):
    """The features of one symmetric matrix, in the order of ALL_NAMES."""
    used = np.flatnonzero(counts.sum(0))
    p = counts[np.ix_(used, used)] / counts.sum()
    i, j = np.meshgrid(used + 1, used + 1, indexing="ij")
    px = p.sum(1)
    mean = (i * p).sum()
    variance = ((i - mean) ** 2 * p).sum()
    total, diff = i + j, abs(i - j)
    sum_average, diff_average = (total * p).sum(), (diff * p).sum()
    hxy, hx = entropy(p), entropy(px)
    if len(used) == 1:  # constant window: the values pyradiomics gives for a flat region
        correlation, imc1, imc2, mcc = 1.0, 0.0, 0.0, 1.0
    else:
        independent = np.outer(px, px)
        hxy1, hxy2 = -(p * np.log2(independent)).sum(), entropy(independent)
        correlation = ((i - mean) * (j - mean) * p).sum() / variance
        imc1 = (hxy - hxy1) / hx
        imc2 = np.sqrt(max(0.0, 1 - np.exp(-2 * (hxy2 - hxy))))
        # Haralick's Q is similar to S @ S with S = p / sqrt(px py), so the root of Q's
        # second eigenvalue is the second largest magnitude among the eigenvalues of S.
        mcc = np.sort(abs(np.linalg.eigvalsh(p / np.sqrt(independent))))[-2]
    return np.array([
        (p ** 2).sum(), (diff ** 2 * p).sum(), correlation, variance, (p / (1 + diff ** 2)).sum(),
        sum_average, ((total - sum_average) ** 2 * p).sum(),
        entropy(np.bincount(total.ravel(), p.ravel())), hxy,
        ((diff - diff_average) ** 2 * p).sum(), entropy(np.bincount(diff.ravel(), p.ravel())),
        imc1, imc2, mcc, p.max(), mean, diff_average, diff_average, (p / (1 + diff)).sum(),
        (p / (1 + diff / len(counts))).sum(), (p / (1 + (diff / len(counts)) ** 2)).sum(),
        (p[diff > 0] / diff[diff > 0] ** 2).sum(), (i * j * p).sum(),
        *(((total - 2 * mean) ** power * p).sum() for power in (2, 3, 4))])


def window_features(block, levels, distance=1, mode="merge"):
    """The features of one quantised block; directions without a pair are left out."""
    if mode not in ("merge", "average"):
        raise ValueError("mode must be merge or average")
    matrices = [glcm(block, o, levels) for o in directions(block.shape, distance)]
    matrices = [m for m in matrices if m.any()]
    if not matrices:
        return np.full(len(ALL_NAMES), np.nan)
    if mode == "merge":
        return features(sum(matrices))
    return np.mean([features(m) for m in matrices], axis=0)


def feature_maps(q, window, levels, distance=1, mode="merge"):
    """Array of shape (q.shape - window + 1) + (features,) for quantised data q."""
    if not 2 <= q.ndim <= 4 or len(window) != q.ndim:
        raise ValueError("need 2 to 4 dimensions and one window extent for each")
    if distance < 1 or not all(1 <= w <= n for w, n in zip(window, q.shape)):
        raise ValueError("the distance must be positive and the window must fit the data")
    blocks = np.lib.stride_tricks.sliding_window_view(q, window)
    out = np.empty(blocks.shape[:q.ndim] + (len(ALL_NAMES),))
    for corner in np.ndindex(out.shape[:-1]):
        out[corner] = window_features(blocks[corner], levels, distance, mode)
    return out
