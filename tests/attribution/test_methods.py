import copy
import subprocess
import sys

import numpy as np
import pytest
import torch
from captum import attr

import ragcn
from ragcn import RagcnError, explain
from ragcn.attribution import BASELINES, METHODS, CustomModel, methods_for

SHAPES = {
    "plain": ({}, {}),
    "two bodies with gaps": ({}, {"bodies": 2, "gaps": True}),
    "2D, y down": ({"coords": 2, "streams": 1}, {"coords": 2, "up": "-y"}),
    "padded": ({"frames": 96, "resample": False, "fill_gaps": False, "body_slots": 2}, {"gaps": True}),
    "padded pair": ({"frames": 96, "resample": False, "normalize": False, "body_slots": 2}, {"bodies": 2}),
}


@pytest.fixture(scope="module", params=SHAPES)
def case(request, make_model, make_clip):
    model_settings, clip_settings = SHAPES[request.param]
    return make_model(**model_settings), make_clip(**clip_settings)


def attributes(model):
    hooks = [len(m._forward_hooks) + len(m._forward_pre_hooks) + len(m._backward_hooks) for m in model.modules()]
    return hooks, [(m.training, set(vars(m))) for m in model.modules()], [p.requires_grad for p in model.parameters()]


@pytest.mark.parametrize("method", METHODS)
def test_contract(case, method):
    model, clip = case
    model.train()
    weights, before = copy.deepcopy(model.state_dict()), attributes(model)
    positions, generators = clip.positions.copy(), (torch.get_rng_state(), np.random.get_state()[1].copy())
    first = explain(model, clip, method, seed=1)
    assert torch.equal(generators[0], torch.get_rng_state()) and (generators[1] == np.random.get_state()[1]).all()
    with torch.no_grad():
        second = explain(model, clip, method, seed=1)

    assert first.score.dims == ("frame", "body", "joint") and first.score.shape == clip.present.shape
    assert np.isfinite(first.score).all() and first.score.std() > 0
    np.testing.assert_array_equal(first.score, second.score)
    assert (first.method, first.target) == (method, ragcn.predict(model, clip).iloc[0].idxmax())
    assert first.seen.shape == (len(model.streams), *clip.present.shape)
    assert not first.score.to_numpy()[~clip.present].any()
    assert attributes(model) == before and all(parameter.grad is None for parameter in model.parameters())
    assert all(torch.equal(value, weights[name]) for name, value in model.state_dict().items())
    np.testing.assert_array_equal(clip.positions, positions)


@pytest.mark.parametrize("method", ["random", "gradient_shap", "shapley"])
def test_another_seed_draws_again(model, make_clip, method):
    clip = make_clip(bodies=2)
    assert not np.allclose(explain(model, clip, method).score, explain(model, clip, method, seed=1).score)


@pytest.mark.parametrize("method", ["cam", "deeplift", "feature_ablation"])
def test_many_clips_keep_their_order_and_their_scores(model, make_clip, method):
    clips = [make_clip(20, 2, seed=1), make_clip(1, seed=2), make_clip(9, gaps=True, seed=3)]
    for clip, found in zip(clips, explain(model, iter(clips), method), strict=True):
        assert found.clip is clip
        np.testing.assert_allclose(found.score, explain(model, clip, method).score, atol=1e-4)
    assert explain(model, [], method) == []


@pytest.mark.parametrize("question", [{}, {"stream": 1}, {"target": "b", "against": "c"}])
def test_cam_splits_the_logit_and_is_last_layer_grad_cam(case, question):
    model, clip = case
    cam, grad_cam = (explain(model, clip, method, **question) for method in ("cam", "grad_cam"))
    assert float(cam.score.sum()) + cam.bias == pytest.approx(cam.logit, abs=1e-4)
    np.testing.assert_allclose(*(each.score / abs(each.score).max() for each in (cam, grad_cam)), atol=1e-4)


def test_grad_cam_differs_at_every_layer(case):
    model, clip = case
    maps = [explain(model, clip, "grad_cam", layer=layer).score.to_numpy().ravel() for layer in (1, 5, 8, 10)]
    assert np.triu(np.corrcoef(maps), 1).max() < 0.999


@pytest.mark.parametrize("method", ["integrated_gradients", "deeplift"])
def test_scores_sum_to_the_change_in_the_logit(case, method):
    model, clip = case
    found = explain(model, clip, method, against="b", target="a", stream=len(model.streams))
    assert float(found.score.sum()) == pytest.approx(found.logit - found.baseline_logit, rel=0.02)


def test_the_baseline_logit_is_the_models_own(make_model, make_clip):
    model, clip = make_model(masks="none", normalize=False), make_clip()
    still = clip.with_positions(clip.positions[[0] * clip.frames])
    expected = explain(model, still, target="b").logit
    for method in ("deeplift", "shapley"):
        assert explain(model, clip, method, target="b").baseline_logit == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("bodies", [1, 2])
def test_shapley_values_are_efficient_for_every_baseline(model, make_clip, bodies):
    found = [explain(model, make_clip(bodies=bodies), "shapley", baseline=name, samples=2) for name in BASELINES]
    for each in found:
        assert float(each.score.sum()) == pytest.approx(each.logit - each.baseline_logit, abs=1e-4)
    assert len({each.baseline_logit for each in found}) == 3 and [each.baseline for each in found] == list(BASELINES)


def test_integrated_gradients_refines_until_it_converges_and_owns_up_if_it_may_not(model, make_clip):
    coarse = explain(model, make_clip(), "integrated_gradients", steps=4, max_steps=4)
    refined = explain(model, make_clip(), "integrated_gradients", steps=4, tolerance=0.002)
    assert refined.convergence_error <= 0.002 < coarse.convergence_error


@pytest.mark.parametrize("method", ["saliency", "input_x_gradient", "deeplift", "occlusion"])
def test_maps_ignore_the_camera_and_the_label(model, make_clip, method):
    clip = make_clip()
    turned = ragcn.Clip(clip.positions[..., [0, 2, 1]] * [1, -1, 1] + 5, clip.skeleton, "c", up="z")
    expected = explain(model, clip, method).score
    np.testing.assert_allclose(explain(model, turned, method).score, expected, atol=1e-3 * float(abs(expected).max()))


@pytest.mark.parametrize("streams", [1, 2, 3, 4])
def test_completeness_on_real_clips(utd, streams):
    model = ragcn.load_model(f"utd-mhad-{streams}s")
    for method in ("integrated_gradients", "deeplift"):
        for found in explain(model, utd.test[streams::110], method):
            assert float(found.score.sum()) == pytest.approx(found.logit - found.baseline_logit, rel=0.02)


def test_a_custom_model_is_explained_by_the_one_joint_that_it_reads(hand_model, raised_hands):
    assert set(METHODS) - set(methods_for(hand_model)) == {"cam", "grad_cam"}
    assert (ragcn.predict(hand_model, raised_hands).idxmax(axis=1) == "a").all()
    for method in set(methods_for(hand_model)) - {"random"}:
        found = explain(hand_model, raised_hands[0], method)
        assert found.ranking().index[0] == "hand" and not found.ranking().drop("hand").any()
        if method not in ("saliency", "gradient_shap"):
            assert found.ranking()["hand"] == pytest.approx(4 * 0.9, rel=1e-4)


def test_a_custom_model_takes_its_own_input(make_clip):
    clip = make_clip(gaps=True)
    network = torch.nn.Linear(15, 3)
    model = CustomModel(network, clip.skeleton, "abc", to_input=lambda joints: joints.mean(dim=(1, 2)).flatten(1))
    found = explain(model, clip, "input_x_gradient", target="b")
    assert float(found.score.sum()) == pytest.approx(found.logit - network.bias[1].item(), abs=1e-5)
    with pytest.raises(RagcnError, match=r"returned \(1, 3\).*\(1, 2\)"):
        explain(CustomModel(network, clip.skeleton, "ab", to_input=model.to_input), clip, "saliency")


def test_captum_classes_match_the_methods_named_after_them(make_model, make_clip):
    model, clip = make_model(pooling="all"), make_clip(bodies=2)
    for kind, name, options in [
        (attr.DeepLift, "deeplift", {}),
        (attr.DeepLiftShap, "deeplift", {}),
        (attr.FeatureAblation, "feature_ablation", {"by": "part"}),
        (attr.LayerGradCam, "grad_cam", {"layer": 4}),
        (lambda f: attr.NoiseTunnel(attr.InputXGradient(f)), "input_x_gradient", {}),
    ]:
        noise = {} if isinstance(kind, type) else {"stdevs": 0.0}
        found, named = explain(model, clip, kind, **options, **noise), explain(model, clip, name, **options)
        assert found.baseline == named.baseline
        if named.inputs is None:
            np.testing.assert_allclose(found.score, named.score, atol=1e-5)
        else:  # Captum's classes score positions. Only the centre joint, which all others are measured from, differs.
            np.testing.assert_allclose(found.score.sum("joint").sum("frame"), named.totals().sum(axis=1), atol=1e-4)


def test_a_layer_method_keeps_its_sum_on_the_clips_frames(model, make_clip):
    clip = make_clip(bodies=2)
    found, whole = explain(model, clip, attr.LayerDeepLift, layer=6), explain(model, clip, "deeplift")
    assert found.method == "LayerDeepLift"
    assert float(found.score.sum()) == pytest.approx(whole.logit - whole.baseline_logit, rel=1e-3)


def test_kernel_shap_finds_the_joint(hand_model, raised_hands):
    pytest.importorskip("sklearn")
    assert explain(hand_model, raised_hands[0], attr.KernelShap).ranking()["hand"] == pytest.approx(3.6, rel=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "lime"}, "cam, saliency.*random"),
        ({"target": "z"}, "a, b, c"),
        ({"against": "z"}, "a, b, c"),
        ({"stream": 0}, "1, 2"),
        ({"baseline": "black"}, "still, mean_pose, zeros"),
        ({"seed": -1}, "seed"),
        ({"method": "grad_cam", "layer": 11}, "1, 2, 3.*10"),
        ({"method": "integrated_gradients", "n_steps": 5}, "Did you mean 'steps'"),
        ({"method": "integrated_gradients", "steps": 10**9}, "steps must be"),
        ({"method": "gradient_shap", "noise": -1}, "noise"),
        ({"method": "occlusion", "window": 0}, "window must be"),
        ({"method": "feature_ablation", "by": "limb"}, "joint, part"),
        ({"method": "random", "layer": 3}, "random has no options"),
        ({"method": dict}, "not a Captum class"),
        ({"method": attr.NoiseTunnel}, "wraps another method"),
        ({"method": attr.Occlusion}, "sliding_window_shapes"),
    ],
)
def test_bad_requests_name_what_is_valid(model, make_clip, options, message):
    with pytest.raises(RagcnError, match=message):
        explain(model, make_clip(), **options)


def test_requests_that_do_not_fit_the_model(model, hand_model, make_clip):
    clip = make_clip()
    for call, message in [
        (lambda: explain(hand_model, clip), "no feature map.*integrated_gradients"),
        (lambda: explain(hand_model, clip, "saliency", stream=1), "no streams"),
        (lambda: explain(hand_model, clip, "deeplift", baseline="mean_pose"), "no mean pose"),
        (lambda: explain(hand_model.network, clip), "CustomModel"),
        (lambda: explain(model, clip.positions), "ragcn.Clip"),
    ]:
        with pytest.raises(RagcnError, match=message):
            call()


def test_cam_does_not_import_captum():
    code = "import sys, ragcn; ragcn.explain(ragcn.load_model('demo-1s'), ragcn.load_dataset('demo').test[0])\n"
    subprocess.run([sys.executable, "-c", code + "assert 'captum' not in sys.modules"], check=True)


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
@pytest.mark.parametrize("method", METHODS)
def test_a_gpu_gives_the_same_map(model, make_clip, method):
    on_gpu, on_cpu = (
        explain(each, make_clip(gaps=True), method).score for each in (copy.deepcopy(model).cuda(), model)
    )
    assert np.corrcoef(on_gpu.values.ravel(), on_cpu.values.ravel())[0, 1] > 0.9
