/* tfdsname: from the name of a dataset to its files. See libtfdsname(3). */
#ifndef TFDSNAME_H
#define TFDSNAME_H

#include <tfdsname/arrow.h>
#include <tfdsname/catalog.h>
#include <tfdsname/check.h>
#include <tfdsname/common.h>
#include <tfdsname/dataset.h>
#include <tfdsname/epoch.h>
#include <tfdsname/error.h>
#include <tfdsname/file.h>
#include <tfdsname/index.h>
#include <tfdsname/loader.h>
#include <tfdsname/matcher.h>
#include <tfdsname/mix.h>
#include <tfdsname/name.h>
#include <tfdsname/options.h>
#include <tfdsname/paths.h>
#include <tfdsname/pattern.h>
#include <tfdsname/plan.h>
#include <tfdsname/rclone.h>
#include <tfdsname/reader.h>
#include <tfdsname/reference.h>
#include <tfdsname/rename.h>
#include <tfdsname/sets.h>
#include <tfdsname/storage.h>
#include <tfdsname/template.h>

#endif
