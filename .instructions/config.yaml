version: 1
title: instructc
