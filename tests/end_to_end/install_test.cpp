#include <unistd.h>

#include "tests/end_to_end/workspace.h"

namespace labbench::test {
namespace {

class Installed : public Workspace {
 protected:
  void SetUp() override {
    if (LABBENCH_SANITIZED) GTEST_SKIP() << "a sanitized build has no static agents";
  }

  void install() const {
    output_of("cmake --install '" LABBENCH_BUILD "' --prefix first && mv first 'moved here'");
  }
  void pack(const std::string& kind) const {
    output_of("cpack -G " + kind + " --config '" LABBENCH_BUILD "/CPackConfig.cmake' -B packed");
  }

  void expect_whole(const std::string& prefix) const {
    for (const char* file :
         {"libexec/labbench/labbench-agent-aarch64-dynamic",
          "libexec/labbench/labbench-agent-aarch64-static", "include/labbench_candidate.h",
          "share/labbench/examples/candidate/mine.c", "share/labbench/config/quickstart.yaml",
          "share/labbench/schemas/sweep.schema.json", "share/man/man1/labbench.1",
          "share/bash-completion/completions/labbench"}) {
      EXPECT_TRUE(exists(folder.path() / prefix / file)) << file;
    }
    EXPECT_EQ(output_of("ls '" + prefix + "/libexec/labbench'"),
              output_of("ls '" LABBENCH_BUILD "/libexec/labbench'"));
  }

  // As root, it runs as nobody with the checkout and the build out of sight.
  void expect_to_run(const std::string& prefix, const std::string& between) const {
    folder.write("user/script", "export HOME=$PWD; unset XDG_CACHE_HOME; PATH=\"$PWD/../" + prefix +
                                    "/bin:/usr/bin:/bin\"; labbench init && " + between +
                                    " && labbench run");
    const std::string as_nobody =
        "chmod a+rx . && chown -R nobody user && cd user && unshare --mount sh -c '"
        "mount -t tmpfs none \"$0\" && mount -t tmpfs none \"$1\" && "
        "setpriv --reuid nobody --regid nogroup --clear-groups sh script' '" LABBENCH_BUILD
        "' '" LABBENCH_SOURCE "'";
    const Finished finished = sh(geteuid() == 0 ? as_nobody : "cd user && sh script");
    EXPECT_EQ(finished.status, 0);
    EXPECT_TRUE(contains(finished.err, "6 ok, 0 failed"));
  }

  const std::string shorten = "echo '    rounds: 1\nroofs: off' >>labbench.yaml";
};

TEST_F(Installed, ATreeCanBeMovedAndRunsTheStarterForAnOrdinaryUser) {
  install();
  expect_whole("moved here");
  expect_to_run("moved here", "true");
}

TEST_F(Installed, TheDebNamesItsLibraries) {
  pack("DEB");
  EXPECT_TRUE(contains(output_of("dpkg-deb --field packed/*.deb Depends"), "libssh"));
  output_of("dpkg-deb --extract packed/*.deb root && test ! -e root/usr/lib/labbench/libssh.so.4");
  expect_whole("root/usr");
  expect_to_run("root/usr", shorten);
}

TEST_F(Installed, TheTarballBringsItsLibraries) {
  pack("TGZ");
  output_of("mkdir root && tar -xf packed/*.tar.gz -C root --strip-components 1");
  EXPECT_EQ(sh("ldd root/bin/labbench | grep -vE "
               "'/root/bin/|lib(c|m|resolv|gcc_s|stdc..)\\.so|ld-linux|vdso'")
                .out,
            "");
  expect_whole("root");
  expect_to_run("root", shorten);
}

TEST_F(Installed, AnotherProjectLinksTheKernelsAndBuildsACandidate) {
  install();
  EXPECT_EQ(output_of("cmake -S 'moved here/share/labbench/examples/library' -B theirs -G Ninja "
                      "-DCMAKE_PREFIX_PATH=\"$PWD/moved here\" >&2 && cmake --build theirs >&2 && "
                      "theirs/multiply"),
            "dense: 7 6\nsparse: 7 6\n");
}

using Reference = Workspace;

TEST_F(Reference, TheManPageAndTheCompletionsKnowEveryCommandAndChoice) {
  const Finished page = sh("labbench man | MANWIDTH=80 LC_ALL=C man --warnings -l -");
  EXPECT_EQ(page.err, "");
  for (const char* part : {"labbench bundle DIR --output FOLDER", "--fail-on", "Default: 2%"})
    EXPECT_TRUE(contains(page.out, part));
  const auto in_bash = [&](const std::string& words) {
    return output_of("bash -c 'eval \"$(labbench completion bash)\"; COMP_WORDS=(labbench " +
                     words +
                     "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _labbench; echo ${COMPREPLY[*]}'");
  };
  EXPECT_EQ(in_bash("rep"), "report reproduce reparse\n");
  EXPECT_EQ(in_bash("run --re"), "--refresh --retry-failed\n");
  EXPECT_EQ(in_bash("report out --format la"), "latex\n");
  EXPECT_EQ(in_bash("report ou"), "\n");
  EXPECT_TRUE(output_of("HOME=$PWD fish -c 'labbench completion fish | source; complete -C "
                        "\"labbench report --format la\"'")
                  .starts_with("latex"));
  // zsh completes only on a terminal.
  folder.write("try.zsh", R"zsh(zmodload zsh/zpty; zpty shell zsh -f
zpty -w shell 'fpath=($PWD $fpath); autoload compinit; compinit -u -D; labbench() { echo $@ >typed; exit }'
zpty -w shell $'labbench repo\t--lab\ta --forma\tla\t'
while zpty -r shell; do done)zsh");
  EXPECT_EQ(
      output_of("labbench completion zsh >_labbench && timeout 20 zsh try.zsh >&2; cat typed"),
      "report --label a --format latex\n");
}

}  // namespace
}  // namespace labbench::test
