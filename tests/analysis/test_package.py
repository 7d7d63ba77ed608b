import tugmap as tm


def test_the_functions_are_listed_and_their_modules_still_import():
    from tugmap.analysis.check import check
    from tugmap.analysis.export import to_frame

    assert (tm.analysis.check, tm.analysis.to_frame) == (check, to_frame)
    assert {"check", "explain", "islands", "find", "remap"} <= set(tm.analysis.__all__)
    assert all(callable(getattr(tm.analysis, name)) for name in tm.analysis.__all__)
