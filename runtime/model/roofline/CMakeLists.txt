target_sources(pollyufc_model PRIVATE cap.c pages.c plan.c roofline.c spans.c)
