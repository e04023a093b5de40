package settings

import (
	"strings"

	"lineal/repro/internal/redact"
)

const (
	accelerators = "CUDA_* CUDNN_* CUBLAS_* CUBLASLT_* NCCL_* RCCL_* NVIDIA_TF32_OVERRIDE NVTE_* " +
		"ROCM_* ROCR_* ROCBLAS_* HIP_* HIPBLASLT_* MIOPEN_* HSA_OVERRIDE_GFX_VERSION "
	threads = "*_NUM_THREADS *_MAX_THREADS OMP_* GOMP_* KMP_* MKL_* OPENBLAS_* BLIS_* NUMEXPR_* " +
		"VECLIB_MAXIMUM_THREADS GOMAXPROCS LOKY_MAX_CPU_COUNT TOKENIZERS_PARALLELISM "
	frameworks = "TF_* XLA_* JAX_* TORCH_* PYTORCH_* TORCHINDUCTOR_* TORCHDYNAMO_* ATEN_CPU_CAPABILITY " +
		"ONEDNN_* DNNL_* NPY_* NUMBA_* SKLEARN_* KERAS_BACKEND PL_GLOBAL_SEED PL_SEED_WORKERS MPLBACKEND " +
		"ACCELERATE_MIXED_PRECISION FLASH_ATTENTION_DETERMINISTIC " +
		"HF_HUB_OFFLINE HF_DATASETS_OFFLINE HF_EVALUATE_OFFLINE TRANSFORMERS_OFFLINE "
	languages = "PYTHONHASHSEED PYTHONPATH PYTHONOPTIMIZE PYTHONUTF8 PYTHONIOENCODING PYTHONSAFEPATH " +
		"PYTHONCOERCECLOCALE PYTHON_GIL PYTHON_CPU_COUNT PERL_HASH_SEED GODEBUG " +
		"LANG LANGUAGE LC_* TZ POSIXLY_CORRECT SOURCE_DATE_EPOCH "

	// Within those families, these locate files, describe an installation, set
	// how much is logged, or are Terraform's and Azure Pipelines'.
	inert = "*_HOME *_ROOT *_PATH *_DIR *_DIRECTORY *_FILE *_DATA *_CACHE *_CACHE_* *_VERSION *_ARCH_LIST " +
		"*_LOG *_LOGS *_LOG_* *_VLOG_* *_LOGGING* *_DEBUG *_DEBUG_* *_VERBOSE *_WARNINGS " +
		"TF_VAR_* TF_CLI_* TF_CLOUD_* TF_TOKEN_* TF_BUILD TF_WORKSPACE TF_IN_AUTOMATION"

	personal = "HOME PATH USER USERNAME LOGNAME UID MAIL PWD OLDPWD TMPDIR TMP TEMP TEMPDIR HOST HOSTNAME _ " +
		"SHELL SHLVL PS1 PS2 PS4 PROMPT PROMPT_COMMAND BASH_* ZSH_* HISTFILE HISTSIZE EDITOR VISUAL PAGER BROWSER " +
		"TERM TERM_* TERMINFO* COLORTERM COLUMNS LINES NO_COLOR FORCE_COLOR CLICOLOR* LS_COLORS LC_TERMINAL* " +
		"TMUX TMUX_* STY WINDOWID ITERM_* KITTY_* VSCODE_* WT_SESSION WSL_* " +
		"DISPLAY WAYLAND_DISPLAY XAUTHORITY DBUS_* XDG_* SSH_* GPG_* SUDO_* KRB5CCNAME " +
		"CONDA_* _CONDA_* _CE_* MAMBA_* PIXI_* VIRTUAL_ENV VIRTUAL_ENV_* PYENV_* PYTHONHOME UV UV_* PIP_* " +
		"LD_LIBRARY_PATH LD_PRELOAD DYLD_* MANPATH MODULEPATH LOADEDMODULES LMOD_* JAVA_HOME GOROOT GOPATH " +
		"HTTP_PROXY HTTPS_PROXY FTP_PROXY ALL_PROXY NO_PROXY SSL_CERT_FILE SSL_CERT_DIR *_CA_BUNDLE " +
		"USERPROFILE USERDOMAIN HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA PROGRAMDATA PROGRAMFILES " +
		"SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT COMPUTERNAME LINEAL_*"

	placement = "*_VISIBLE_DEVICES CUDA_DEVICE_ORDER GPU_DEVICE_ORDINAL ZE_AFFINITY_MASK CUDA_MPS_* " +
		"SLURM_* SLURMD_* PBS_* LSB_* SGE_* JOB_ID NSLOTS OMPI_COMM_WORLD_* PMI_* PMIX_* " +
		"MASTER_ADDR MASTER_PORT RANK LOCAL_RANK NODE_RANK GROUP_RANK WORLD_SIZE LOCAL_WORLD_SIZE TORCHELASTIC_* " +
		"*_SOCKET_IFNAME NCCL_IB_* NCCL_COMM_ID TF_CONFIG JAX_COORDINATOR_* TPU_NAME TPU_WORKER_* " +
		"KUBERNETES_* POD_NAME JOB_COMPLETION_INDEX AWS_BATCH_*"
)

// WellKnown reports whether a variable can change a result even if the code
// never names it, as OMP_NUM_THREADS and TZ can. No secret, cache location or
// [Personal] variable is one. Some, such as CUDA_VISIBLE_DEVICES, are also [Placement].
func WellKnown(name string) bool {
	return matches(name, accelerators+threads+frameworks+languages) &&
		!matches(name, inert) && !Personal(name) && !redact.SecretVariable(name)
}

// Personal reports whether a variable describes the user, the terminal or the
// host. A replay takes it from the present machine, and it makes no output
// stale even if the code names it. Case is ignored, for http_proxy and Windows.
func Personal(name string) bool { return matches(strings.ToUpper(name), personal) }

// Placement reports whether a variable says where a job ran. It is worth
// recording, but a change to it makes no output stale. No secret is one.
func Placement(name string) bool {
	return matches(name, placement) && name != "SLURM_JWT" && !redact.SecretVariable(name)
}
