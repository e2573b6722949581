/* Unloads the guest after a line of input, and then does all that would call into it if it had left
 * a thread's destructor or a fork handler behind. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static void *guest_host(void *path) {
  void *module = dlopen(path, RTLD_NOW);
  bool (*ask)(void) = module ? (bool (*)(void))dlsym(module, "guest_ask") : NULL;
  if (!ask || !ask() || getchar() != '\n' || dlclose(module) != 0)
    _exit(1);
  return NULL;
}

int main(int argc, char **argv) {
  pthread_t thread;
  pthread_create(&thread, NULL, guest_host, argv[argc - 1]);
  pthread_join(thread, NULL);
  if (fork() == 0)
    _exit(0);
  int status;
  wait(&status);
  puts("unloaded");
  fflush(stdout);
  return status != 0 || getchar() != EOF;
}
