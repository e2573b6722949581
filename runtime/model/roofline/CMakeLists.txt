target_sources(pollyufc_model PRIVATE cap.c plan.c roofline.c spans.c)
