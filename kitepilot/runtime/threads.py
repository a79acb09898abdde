"""A flight's matrices and pictures are small, so the libraries' spare threads would only spin."""

# For the environment, before they are imported.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")
