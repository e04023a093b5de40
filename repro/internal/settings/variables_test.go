package settings

import (
	"strings"
	"testing"
)

func TestVariables(t *testing.T) {
	type class struct{ wellKnown, personal, placement bool }
	for want, names := range map[class]string{
		{wellKnown: true}: `CUBLAS_WORKSPACE_CONFIG CUDA_LAUNCH_BLOCKING NCCL_ALGO OMP_NUM_THREADS RAYON_NUM_THREADS
			MKL_CBWR GOMAXPROCS PYTHONHASHSEED PYTHONPATH LANG LC_ALL TZ TF_DETERMINISTIC_OPS XLA_FLAGS JAX_ENABLE_X64
			PYTORCH_CUDA_ALLOC_CONF SOURCE_DATE_EPOCH HF_HUB_OFFLINE TOKENIZERS_PARALLELISM`,
		{personal: true}: `HOME PATH Path USER PWD TMPDIR TERM SHELL SSH_AUTH_SOCK XDG_CACHE_HOME DISPLAY CONDA_PREFIX
			VIRTUAL_ENV LD_LIBRARY_PATH https_proxy NO_PROXY LINEAL_REMOTE LC_TERMINAL`,
		{placement: true}:                  "SLURM_JOB_ID MASTER_ADDR RANK WORLD_SIZE NVIDIA_VISIBLE_DEVICES",
		{wellKnown: true, placement: true}: "CUDA_VISIBLE_DEVICES NCCL_SOCKET_IFNAME",
		{}: `FRAC SEED DATA_PATH USER_COUNT HF_TOKEN HF_HOME TORCH_HOME CUDA_HOME CUDA_CACHE_PATH NUMBA_CACHE_DIR
			JAX_COMPILATION_CACHE_DIR TF_CPP_MIN_LOG_LEVEL NCCL_DEBUG TF_VAR_region TF_API_TOKEN SLURM_JWT`,
	} {
		for name := range strings.FieldsSeq(names) {
			if got := (class{WellKnown(name), Personal(name), Placement(name)}); got != want {
				t.Errorf("%s is %+v, want %+v", name, got, want)
			}
		}
	}
}

func TestDeterminism(t *testing.T) {
	packages := []string{"numpy", "pandas", "torchvision", "torch", "pytorch", "pytorch-lightning"}
	for _, gpu := range []bool{false, true} {
		got := Determinism(packages, gpu)
		if len(got) != 3 || !strings.Contains(got[0], "Lightning") || !strings.Contains(got[2], "NumPy") ||
			strings.Contains(got[1], "CUBLAS_WORKSPACE_CONFIG") != gpu {
			t.Errorf("Determinism(gpu=%v) = %q", gpu, got)
		}
	}
	if got := Determinism([]string{"pandas"}, true); got != nil {
		t.Errorf("with no framework: %q", got)
	}
}
