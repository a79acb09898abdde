"""Compiles the kernels once, before the workers and their nodes would each compile the same ones."""

from multiprocessing import get_context


def compile_vision():
    from kitepilot.rig import Rig
    from kitepilot.vision.lens import default_lens
    from kitepilot.vision.tracker import Vision

    Vision(Rig(), default_lens()).warm_up()


def compile_flight():
    from kitepilot.autopilot import Autopilot
    from kitepilot.rig import Rig
    from kitepilot.sim.field import SimulatedField
    from kitepilot.sim.scenario import Scenario

    Autopilot(Rig()).warm_up()
    field = SimulatedField(Rig(), Scenario())
    field.advance(0.1)
    field.camera.newest()


def pytest_xdist_setupnodes():
    compilers = [get_context("fork").Process(target=job) for job in (compile_vision, compile_flight)]
    for compiler in compilers:
        compiler.start()
    for compiler in compilers:
        compiler.join()
