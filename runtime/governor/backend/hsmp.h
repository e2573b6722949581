/* The part of Linux's HSMP interface that is used here. asm/amd_hsmp.h exists only on x86, and only
 * from Linux 5.18. */
#ifndef POLLYUFC_GOVERNOR_BACKEND_HSMP_H
#define POLLYUFC_GOVERNOR_BACKEND_HSMP_H

#include <stdint.h>
#include <sys/ioctl.h>

struct pollyufc_hsmp_message {
  uint32_t id;
  uint16_t argument_count;
  uint16_t response_count;
  uint32_t words[8]; /* The arguments, and then the response. */
  uint16_t socket;
};

#define POLLYUFC_HSMP_IOCTL _IOWR(0xF8, 0, struct pollyufc_hsmp_message)

enum {
  POLLYUFC_HSMP_GET_PROTOCOL = 0x03,
  POLLYUFC_HSMP_GET_CLOCKS = 0x0F,
  POLLYUFC_HSMP_PSTATE_RANGE = 0x22
};

/* In the argument of a range message: report the range, and set none. */
#define POLLYUFC_HSMP_QUERY (UINT32_C(1) << 31)

#endif
