# This repository is its own tap, and the formula builds the tap's clone of it. See docs/deploying.md.
class Tcserve < Formula
  desc "Inference server for GGUF models whose tool calls are always valid"
  head "file://#{File.dirname(__dir__)}", using: :git, branch: "main"

  depends_on "go" => :build
  depends_on "ggml"
  depends_on "llama.cpp"

  def install
    system "make", "install", "PREFIX=#{prefix}", "VERSION=#{version}", "LLAMA_PREFIX=#{Formula["llama.cpp"].opt_prefix}"
  end

  def caveats
    <<~EOS
      To keep a model served:
        tcserve service install --model MODEL

      If tcserve asks to be rebuilt after llama.cpp has been upgraded:
        brew reinstall #{full_name}
    EOS
  end

  test do
    assert_match version.to_s, shell_output("#{bin}/tcserve --version")
    (testpath/"broken.gguf").write "not a model"
    assert_match "broken.gguf", shell_output("#{bin}/tcserve --model broken.gguf --port 0 2>&1", 1)
  end
end
