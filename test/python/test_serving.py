import pandas
import pytest
import weft


@pytest.fixture
def service():
    """Two replicas on ideal GPUs, far within their limits."""
    return {
        "cluster": {"preset": "ideal", "gpus": 2},
        "workload": {
            "kind": "serving",
            "model": {"preset": "llama3-8b", "layers": 4},
            "requests": {"count": 64, "rate": "20/s", "input": 256, "output": 16},
            "limits": {"ttft": "1s", "tpot": "40ms"},
        },
    }


def test_a_service_has_its_own_figures_and_page(service):
    result = weft.run(service)
    assert result.meets_limits is True
    assert "Goodput" in repr(result)
    assert "The service meets its limits" in result._repr_html_()
    assert list(result.to_pandas()["ttft_s.p99"]) == [result.ttft_s["p99"]]
    with pytest.raises(AttributeError, match="no 'step_time_s'.*ttft_s"):
        _ = result.step_time_s


def test_pools_and_their_histories_are_tables(service):
    result = weft.run(service, set={"workload.prefill.replicas": 1})
    pools = result.to_pandas("pools")
    assert list(pools["role"]) == ["prefill", "decode"]
    assert not any(column.startswith("history") for column in pools)

    history = result.to_pandas("history")
    assert list(history) == ["pool", "time_s", "waiting", "running", "cache_use"]
    decode = history[history["pool"] == "decode"]
    recorded = result.pools[1]["history"]
    assert list(decode["running"]) == recorded["running"]
    assert list(decode["time_s"][:2]) == [0, recorded["interval_s"]]


def test_a_search_gives_deployments_or_raises(service):
    found = weft.search(service)
    assert found.to_pandas()["gpus"][0] == 1
    assert found.to_pandas("operating_points")["on_frontier"].any()
    assert "The frontier" in found._repr_html_()
    with pytest.raises(weft.RunError, match="the closest is"):
        weft.search(service, set={"workload.limits.tpot": "1us"})


def test_services_are_swept_and_compared(service):
    study = {"scenario": service, "sweep": {"workload.requests.output": [16, 32]}}
    cases = weft.sweep(study).to_pandas()
    assert cases["meets_limits"].all()
    assert "pools" not in cases

    runs = [weft.run(service, set={"workload.requests.output": each}) for each in (16, 32)]
    change = weft.compare(*runs).difference["latency_s"]["mean"]["change"]
    assert change == cases["latency_s.mean"][1] - cases["latency_s.mean"][0] > 0


def test_a_service_is_not_compared_with_a_step(service, transfer):
    with pytest.raises(weft.InputError, match="result 1 is of a service"):
        weft.compare(weft.run(service), weft.run(transfer))


def test_a_frame_of_serving_runs_is_scored():
    run = {"system": "h100", "engine": "vllm", "model": "llama3-8b", "weight_dtype": "bf16"}
    load = {"isl": 128, "osl": 16, "concurrency": 2, "tpot_ms": 8}
    score = weft.score(pandas.DataFrame([{"id": "only", **run, **load}]))
    row = score.to_pandas().iloc[0]
    assert score.summary["tpot"]["bias"] == pytest.approx(row["predicted_tpot_s"] / 0.008 - 1)
    assert "TPOT, aggregated" in repr(score)
